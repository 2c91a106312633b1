# Untested: no cluster was at hand. Three replicas on PostgreSQL, with TLS. Before applying it, build the image from the
# Dockerfile, and make the secrets:
#
#   kubectl create secret tls carbon-tls --cert=tls.crt --key=tls.key
#   kubectl create secret generic carbon --from-env-file=carbon.env
#
# where carbon.env sets CARBON_DATABASE, CARBON_MASTER_KEY and CARBON_ADMIN_SECRET.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: carbon
spec:
  replicas: 3
  selector:
    matchLabels: { app: carbon }
  strategy:
    rollingUpdate: { maxUnavailable: 0 }
  template:
    metadata:
      labels: { app: carbon }
    spec:
      # Otherwise the service below would set variables that start with CARBON_.
      enableServiceLinks: false
      # The drain, and 20 seconds for requests in flight.
      terminationGracePeriodSeconds: 40
      containers:
        - name: carbon
          image: carbon:0.1.0
          args:
            - serve
            - --public-url=https://carbon.example.com
            - --tls-certificate=/tls/tls.crt
            - --tls-key=/tls/tls.key
            - --drain-seconds=10
          envFrom:
            - secretRef: { name: carbon }
          ports:
            - { name: https, containerPort: 8181 }
          readinessProbe:
            httpGet: { path: /readyz, port: https, scheme: HTTPS }
            periodSeconds: 3
          livenessProbe:
            httpGet: { path: /healthz, port: https, scheme: HTTPS }
          resources:
            requests: { cpu: 500m, memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            runAsNonRoot: true
          volumeMounts:
            - { name: tls, mountPath: /tls, readOnly: true }
      volumes:
        - name: tls
          secret: { secretName: carbon-tls }
---
apiVersion: v1
kind: Service
metadata:
  name: carbon
spec:
  selector: { app: carbon }
  ports:
    - { name: https, port: 443, targetPort: https }
