"""Workbooks in and out. calamine reads the values; what a cell shows beyond its value is read format by format."""
