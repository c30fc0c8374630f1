site_name: hearts-env
site_description: The card game Hearts for reinforcement learning
use_directory_urls: false  # so that site/index.html also works without a server
hooks:
  - tools/site_hooks.py
extra_css:
  - site.css

theme:
  name: material
  font: false  # the site loads nothing from other hosts
  icon:
    logo: material/cards-heart
  palette:
    primary: teal
  features:
    - content.code.copy
    - navigation.footer
    - navigation.sections

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Home: index.md
  - tutorial.md
  - concepts.md
  - Train:
      - training.md
      - networks.md
      - gpu.md
  - Plug in a learner:
      - environments.md
      - encoders.md
      - libraries.md
  - Evaluate:
      - opponents.md
      - evaluation.md
      - review.md
  - Search, data and play:
      - search.md
      - endgames.md
      - records.md
      - table.md
  - Rules and results:
      - rules.md
      - results.md
      - expert.md
      - speed.md
  - Reference: []  # the hooks fill this from reference/index.md
  - The project:
      - repository/CHANGELOG.md
      - compatibility.md
      - repository/CONTRIBUTING.md
      - architecture.md
