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
    System.out.println(passed + " passed, " + summary.getTotalFailureCount() + " failed");
    boolean allPassed = passed > 0 && passed == summary.getTestsFoundCount();
    System.exit(allPassed && summary.getTotalFailureCount() == 0 ? 0 : 1);
  }
}
