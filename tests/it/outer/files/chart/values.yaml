tag: 1
settings: true
