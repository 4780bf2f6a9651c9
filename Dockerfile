FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/psacast \
    && /opt/psacast/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim
RUN useradd --uid 10001 --create-home psacast && install -d -o psacast -m 700 /data
COPY --from=build /opt/psacast /opt/psacast
# Without PSACAST_DATABASE_URL, the database is /data/psacast/psacast.sqlite3.
ENV PATH=/opt/psacast/bin:$PATH XDG_DATA_HOME=/data
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/readyz'); raise SystemExit(c.getresponse().status != 200)"]
CMD ["psacast", "serve", "--host", "0.0.0.0", "--workers", "2"]
