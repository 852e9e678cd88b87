FROM eclipse-temurin:17-jre
COPY app.jar /opt/app/
COPY nbpack /usr/local/bin/
ENV NATIVEBUNDLE_CACHE=/opt/app/cache
RUN nbpack extract /opt/app/app.jar --cache "$NATIVEBUNDLE_CACHE"
USER 65532
CMD ["java", "-jar", "/opt/app/app.jar"]
