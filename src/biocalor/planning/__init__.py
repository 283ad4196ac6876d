"""Jobs that span the papers."""
