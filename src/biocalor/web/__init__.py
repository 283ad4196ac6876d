"""The web app and its HTTP API: parse, call one workflow, show. ``app.create_app`` builds both."""
