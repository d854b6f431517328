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
  trains: true # false leaves all training to the workers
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

# A NATS server with JetStream, which the chart does not install. Workers need it, and so do replicas' records.
queue:
  url: "" # such as nats://nats:4222 or tls://nats:4222
  name: fitd # give each release on one NATS server its own
  existingSecret: "" # its key "login" holds USER:PASSWORD, or a token
  filesSecret: "" # mounted at /etc/fitd-queue; name its files in `env`, as in FITD_QUEUE_CA

# Pods that train. They hold no data, so they can be stopped at any time.
workers:
  count: 0
  existingTokenSecret: "" # its key "token" is the workers' token; without one, the chart makes one
  autoscaling:
    enabled: false # needs KEDA; `count` is then the least, and may be 0
    maxCount: 10
    tasksPerWorker: 2 # waiting or running
    natsMonitor: "" # HOST:PORT of the NATS server's monitoring, such as nats.default.svc:8222
    natsAccount: $G
  resources:
    requests: {cpu: "4", memory: 4Gi}
    limits: {cpu: "4", memory: 4Gi}
  nodeSelector: {}
  tolerations: []

ingress:
  enabled: false
  className: ""
  annotations: {} # raise your controller's limits on body size and read time here
  host: "" # for the writer
  replicaHost: "" # for the replicas, if any
  tlsSecret: ""
