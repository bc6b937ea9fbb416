# A study that suits a laptop: a small encoder, one epoch, and eight cells of the grid.
train: # Both models, so it has no task.
  base_model: sentence-transformers/all-MiniLM-L6-v2
  epochs: 1
grid: # Its encoder and recipe are those of train, unless they are set here.
  task: [classification, regression]
  domain: [all, person]
  level: [0, 4]
