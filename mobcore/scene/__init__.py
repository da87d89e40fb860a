"""From a map to a Mitsuba scene, sites and tracks."""
