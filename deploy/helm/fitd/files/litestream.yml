# Litestream's settings for a fitd data folder. It fills in both variables from its environment.
dbs:
  - path: ${FITD_DATA}/catalog.db
    replica:
      url: ${BACKUP_URL}/catalog
  - path: ${FITD_DATA}/datasets.db
    replica:
      url: ${BACKUP_URL}/datasets
  - path: ${FITD_DATA}/predictions.db
    replica:
      url: ${BACKUP_URL}/predictions
