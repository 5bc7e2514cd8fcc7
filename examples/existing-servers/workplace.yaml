# Three existing stdio servers, unchanged, behind one tenant-aware address.
# With their programs on PATH, run it from this folder: evamcp serve -f . --server workplace
apiVersion: evamcp.dev/v1alpha1
kind: McpServer
metadata:
  name: workplace
spec:
  replicas: 2
  tenants:
    default: main
  ingress:
    host: mcp.example.com
    path: /workplace
  image: registry.example.com/workplace:1 # see Dockerfile
  upstreams:
    # It reads EVA_TENANT_ID and EVA_TENANT_IDS. Each chat gets its own process, at its first call.
    - name: crm
      stdio:
        command: [python, crm.py]
        env:
          - {name: CRM_TOKEN, value: "${tenant.values.crmToken}"}
      files:
        inputs: [file_path] # the model gives a fileId, and the process gets the path of a copy
        outputs: true # new files in its working directory become downloads

    # It knows nothing of tenants. "." is the process's own working directory.
    - name: drafts
      stdio:
        command: [mcp-server-filesystem, .]
      toolPrefix: drafts_
      allowTools: [read_text_file, write_file, list_directory]
      descriptions:
        write_file: Записывает черновик в файл.
      files:
        outputs: true

    # It keeps nothing between calls, so a tenant's chats can share one process.
    - name: everything
      stdio:
        command: [mcp-server-everything]
      sharing: Tenant
      toolPrefix: demo_
      denyTools: [get-env, gzip-*, toggle-*, trigger-sampling-*, "*elicitation*"]
