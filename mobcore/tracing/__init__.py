"""From a scene to the paths between sites and tracks."""
