"""The pages of team mode: signing in, projects, members and tokens."""
