"""The severity model of biocalor 0.1, whose saved files must keep their values. Nothing here fits one afresh."""
