"""The HTML report: one offline file in which to hear and mark hits."""
