"""Synthetic speech, from the eSpeak NG library that espeakng-loader ships."""
