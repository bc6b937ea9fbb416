# The settings of `vcray study`: a section for each stage, with that command's options by name.
# These are the defaults. After a change, the same job redoes only the stages that it affects.
score:
  max_side: 640
  profiles: ignore # The paper's counts. `vcray score` converts by default.

split:
  metric: complexity
  seed: 0

train: # Both models, and the grid's trials.
  base_model: google-bert/bert-base-uncased
  recipe: fast

grid: # 130 cells. To narrow it, list some of each, as in `level: [0, 4]`.
  task: []
  domain: []
  level: []
  seeds: 1
