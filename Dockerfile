FROM golang:1.26 AS build
WORKDIR /source
COPY . .
RUN make build && mkdir /empty

# This image has certificates for the clouds, and no Spark.
FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /source/bin/dredge /usr/local/bin/dredge
COPY --from=build --chown=nonroot:nonroot /empty /state
ENV DREDGE_LAKE=/lake DREDGE_STATE=/state DREDGE_LISTEN=0.0.0.0:3306
VOLUME /state
EXPOSE 3306
ENTRYPOINT ["dredge"]
CMD ["serve"]
