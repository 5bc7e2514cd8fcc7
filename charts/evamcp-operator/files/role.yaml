rules: []
