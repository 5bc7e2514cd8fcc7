# Programs as tools: pdfinfo within the call, and Tesseract as a job. The Dockerfile builds the image.
# With both programs installed, it also runs as it is:
#   evamcp serve -f examples/documents
apiVersion: evamcp.dev/v1alpha1
kind: McpServer
metadata:
  name: documents
spec:
  tenants:
    default: main
  ingress:
    host: mcp.example.com
    path: /documents
  image: registry.example.com/ocr:5
  limits:
    concurrentJobs: 4 # for each tenant
  tools:
    - name: count_pages
      description: Сведения о файле PDF.
      annotations: {readOnlyHint: true}
      fileInputs: [document]
      command:
        run: [pdfinfo, "${files.document.path}"]

    - name: recognize_text
      description: Распознаёт текст на скане.
      inputSchema:
        type: object
        properties:
          language: {type: string, enum: [rus, eng], default: rus}
      timeout: 1h
      job:
        upload: true
        run: [tesseract, "${files.upload.path}", out/text, -l, "${args.language}"]
        env:
          - {name: OMP_THREAD_LIMIT, value: "1"} # jobs run side by side already
        retries: 2
        pod:
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1Gi}
