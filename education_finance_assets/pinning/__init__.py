"""Turns users' files and SIOPE's replies into a release."""
