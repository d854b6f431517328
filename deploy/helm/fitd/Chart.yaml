apiVersion: v2
name: fitd
description: Trains and serves classical machine learning models
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.29.0-0" # for sidecar containers
