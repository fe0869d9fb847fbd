from django.contrib import admin
from django.contrib.auth.views import LogoutView
from django.urls import path
from django.views.generic import RedirectView

from traces.access.rules import Rule
from traces.accounts import views
from traces.api.routing import route

urlpatterns = [
    route("accounts/login", views.SignIn, "login", rule=Rule.PUBLIC),
    route("accounts/logout", LogoutView, rule=Rule.PUBLIC),
    route("accounts/password", views.ChangePassword, rule=Rule.PERSON),
    route("projects", views.project_list, rule=Rule.PERSON),
    route("projects/<slug:name>", views.ProjectPage, rule=Rule.PERSON),
    path("admin/", admin.site.urls),
    route("admin", RedirectView.as_view(url="/admin/"), rule=Rule.STAFF),
]
