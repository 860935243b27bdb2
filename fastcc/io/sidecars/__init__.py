"""The light of a RAW file, in the settings file that an editor keeps beside it."""
