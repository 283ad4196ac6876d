"""Results as figures and pages, shared by the command line and the web app."""
