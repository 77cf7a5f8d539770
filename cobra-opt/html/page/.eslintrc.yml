root: true
extends: eslint:recommended
env: {browser: true, es2020: true}
parserOptions: {ecmaVersion: 2020, ecmaFeatures: {impliedStrict: true}}
globals: {d3: readonly, dagre: readonly, flamegraph: readonly, uPlot: readonly}
rules:
  eqeqeq: error
  max-len: [error, 110]
  no-var: error
  prefer-const: error
  semi: error
  # Names and source lines must stay text.
  no-eval: error
  no-restricted-properties:
    - error
    - property: innerHTML
    - property: outerHTML
    - property: insertAdjacentHTML
    - property: html
