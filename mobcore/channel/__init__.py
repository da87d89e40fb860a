"""From paths to cubes: antennas and fading."""
