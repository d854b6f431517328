image:
  repository: fitd # the name that you pushed the Dockerfile's image under
  tag: "" # by default the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: []

# A Secret whose key "tokens" has lines of SCOPE TOKEN [OWNER]. Without one, the chart makes one
# with a random write token, and keeps that token through upgrades.
existingTokenSecret: ""

# More settings for every fitd container, such as FITD_CORS_ORIGIN. `fitd --help` lists them.
env:
  FITD_LOG_FORMAT: json

writer:
  storage: 20Gi
  storageClassName: ""
  # fitd sizes its pool and its memory budget from the limits.
  resources:
    requests: {cpu: "1", memory: 4Gi}
    limits: {cpu: "4", memory: 4Gi}
  nodeSelector: {}
  tolerations: []

litestream:
  enabled: false
  image: litestream/litestream:0.5.17 # earlier releases can write a backup that does not restore
  url: "" # such as s3://bucket/fitd; one writer to a URL
  existingSecret: "" # its keys become Litestream's environment, such as AWS_ACCESS_KEY_ID
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 1Gi}
  # A CronJob that restores the backup onto a temporary volume like the writer's, and checks the copy.
  check:
    enabled: true
    schedule: "17 */6 * * *"
    timeoutSeconds: 7200
    maxAgeSeconds: 600 # allow for the time that restoring catalog.db takes
    prometheusRule: false # adds the alert FitdBackupUnproven; needs the Prometheus operator and kube-state-metrics
    alertAfterSeconds: 28800 # without a check that passed

# Read-only pods that serve predictions. They need Litestream.
replicas:
  count: 0
  maxLagSeconds: 30
  autoscaling:
    enabled: false # `count` is then the least
    maxCount: 10
    targetCPUPercent: 70
  resources:
    requests: {cpu: 500m, memory: 1Gi}
    limits: {cpu: "2", memory: 1Gi}
  nodeSelector: {}
  tolerations: []

ingress:
  enabled: false
  className: ""
  annotations: {} # raise your controller's limits on body size and read time here
  host: "" # for the writer
  replicaHost: "" # for the replicas, if any
  tlsSecret: ""
