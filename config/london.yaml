# The paper's study. It downloads its map unless given: --config map=FILE terrain=FILE
name: london
area: {south: 51.5087, west: -0.1483, north: 51.5215, east: -0.1296}
cells: mobcore:config/london-cells.csv  # a stand-in, not an operator's network
routes: [Oxford Street, Regent Street, Tottenham Court Road, Great Portland Street, New Bond Street]
unseen_routes: [Wardour Street, Shaftesbury Avenue, New Cavendish Street]
