# Untested: no container engine was at hand. It runs ./run install, which is tested.
FROM condaforge/miniforge3 AS build
COPY . /carbon
RUN /carbon/run install /opt/carbon

FROM debian:stable-slim
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates && rm -r /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home carbon
COPY --from=build /opt/carbon /opt/carbon
USER 10001
# The data folder, which only SQLite and the built-in store need: mount a volume at /home/carbon to keep it.
ENV HOME=/home/carbon PATH=/opt/carbon/bin:$PATH CARBON_LISTEN=0.0.0.0:8181
EXPOSE 8181
ENTRYPOINT ["carbon"]
CMD ["serve"]
