# The image needs only the programs. The operator copies the runtime into it.
FROM debian:trixie-slim
RUN apt-get update \
 && apt-get install --yes --no-install-recommends poppler-utils tesseract-ocr tesseract-ocr-rus \
 && rm -rf /var/lib/apt/lists/*
