"""The training-data study: does the mix of groups in training change fairness?"""
