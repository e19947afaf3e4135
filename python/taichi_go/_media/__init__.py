"""Pixel arrays, image files and video files. Nothing here runs a kernel."""
