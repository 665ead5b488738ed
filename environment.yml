# From the root of a checkout: conda env create -f environment.yml
name: agreelib
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - beautifulsoup4>=4.15
  - formulaic>=1.2.2
  - ipywidgets>=8.1.9
  - joblib>=1.6
  - jupyterlab>=4.6
  - lifelines>=0.30.3
  - matplotlib-base>=3.11
  - mistune>=3.3
  - narwhals>=2.27
  - nbconvert>=7.17
  - nbformat>=5.11
  - nbval>=0.11
  - nh3>=0.3
  - numpy>=2.5
  - pandas>=2.3.3
  - pillow>=12.3
  - psutil>=7.2
  - scipy>=1.18
  - tqdm>=4.70
  - pip
  - pip:
      - .
