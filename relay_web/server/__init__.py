"""Daphne, changed so that it loses nothing that Relay sends.

Stock Daphne holds a request's body until it ends, pings sockets that Relay never reads, queues without limit and
cancels an application that is still storing what a departed producer sent. The subclasses here use private parts of
Daphne, Twisted and Autobahn, so requirements.txt bounds their versions and the tests use real sockets.

Importing `server` installs Twisted's reactor and takes half a second: only commands that serve do it.
"""
