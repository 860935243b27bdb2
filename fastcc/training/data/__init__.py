"""Labelled images, in memory and in folders."""
