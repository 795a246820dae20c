replicas: 3
settings: { colour: green, size: large }
