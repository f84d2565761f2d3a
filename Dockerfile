FROM python:3.12-slim

COPY pyproject.toml constraints.txt README.md LICENSE /src/
COPY longtown /src/longtown
RUN pip install --no-cache-dir --constraint /src/constraints.txt "/src[all]" \
    && useradd --create-home longtown

USER longtown
WORKDIR /home/longtown
COPY --chown=longtown examples examples
CMD ["longtown", "--help"]
