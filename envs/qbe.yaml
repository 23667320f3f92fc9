# conda env create --file envs/qbe.yaml
name: qbe
channels:
  - conda-forge
dependencies:
  - python=3.11
  - cxx-compiler
  - pip
  - pip:
      - ..[cluster]
