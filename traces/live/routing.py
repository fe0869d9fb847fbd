from traces.live.consumers import ListViewer, SubjectViewer

sockets = {"/ws/view": SubjectViewer.as_asgi(), "/ws/list": ListViewer.as_asgi()}
