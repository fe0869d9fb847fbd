"""The answers across runs. Each is a function of the projects and a query string, which routes and commands share."""
