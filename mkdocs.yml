site_name: capstudy
# So that the site also opens from a folder, with no server.
use_directory_urls: false
hooks: [docs/site_layout.py]

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]

markdown_extensions:
  - pymdownx.superfences
  - toc: {permalink: true}

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Overview: README.md
  - Start:
      - docs/installation.md
      - docs/tutorial.md
      - docs/glossary.md
  - Score captions:
      - docs/scoring.md
      - docs/comparing.md
      - docs/metrics.md
      - docs/model-judge.md
      - docs/languages.md
  - Run a study:
      - config/README.md
      - docs/data.md
      - docs/features.md
      - docs/targets.md
      - docs/reruns.md
      - docs/sweeps.md
      - docs/human-evaluation.md
      - docs/cluster.md
  - Use its results:
      - docs/report.md
      - docs/findings.md
      - docs/paper.md
      - docs/captioning.md
  - Models:
      - docs/systems.md
      - docs/reranking.md
      - docs/pretrained.md
      - docs/extending.md
  - Reference:
      - docs/api.md
      - docs/formats.md
      - docs/results.md
      - docs/performance.md
      - docs/development.md
      - CHANGELOG.md
