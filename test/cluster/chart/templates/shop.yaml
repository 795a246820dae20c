apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data: {{ toJson .Values.settings }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
stringData: { user: shop, password: not-a-real-one }
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
spec:
  type: NodePort
  selector: { app: {{ .Release.Name }} }
  ports: [{ port: 80 }]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  labels: { app.kubernetes.io/managed-by: {{ .Release.Service }} }
spec:
  replicas: {{ .Values.replicas }}
  minReadySeconds: 5
  selector:
    matchLabels: { app: {{ .Release.Name }} }
  template:
    metadata:
      labels: { app: {{ .Release.Name }} }
      annotations: { checksum/settings: {{ toJson .Values.settings | sha256sum }} }
    spec:
      containers:
        - name: main
          image: registry.invalid/shop:1
          ports: [{ containerPort: 80 }]
          envFrom: [{ configMapRef: { name: {{ .Release.Name }} } }]
