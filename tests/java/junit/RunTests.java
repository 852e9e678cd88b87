package org.nativebundle;

import java.io.PrintWriter;
import org.junit.jupiter.engine.JupiterTestEngine;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.core.LauncherConfig;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.launcher.listeners.TestExecutionSummary;

/**
 * Runs the classes named in the property test.classes. JUnit's own console starts a reporter that
 * Debian builds for Java 11, and these tests run on Java 8 too.
 */
public final class RunTests {
  private RunTests() {}

  public static void main(String[] args) {
    LauncherDiscoveryRequestBuilder request = LauncherDiscoveryRequestBuilder.request();
    for (String name : System.getProperty("test.classes").split(" ")) {
      request.selectors(DiscoverySelectors.selectClass("org.nativebundle." + name));
    }
    LauncherConfig config =
        LauncherConfig.builder()
            .enableTestExecutionListenerAutoRegistration(false)
            .enableTestEngineAutoRegistration(false)
            .addTestEngines(new JupiterTestEngine())
            .build();
    SummaryGeneratingListener listener = new SummaryGeneratingListener();
    LauncherFactory.create(config).execute(request.build(), listener);

    TestExecutionSummary summary = listener.getSummary();
    summary.printFailuresTo(new PrintWriter(System.out, true));
    long passed = summary.getTestsSucceededCount();
    long skipped = summary.getTestsAbortedCount();
    long failed = summary.getTotalFailureCount();
    System.out.println(passed + " passed, " + skipped + " skipped, " + failed + " failed");
    boolean allRan = passed > 0 && passed + skipped == summary.getTestsFoundCount();
    System.exit(allRan && failed == 0 ? 0 : 1);
  }
}
