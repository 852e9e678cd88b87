package org.nativebundle;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(120)
class ThreadsTest extends Sandbox {
  private static final int THREADS = 16;

  /** Holds up the first read of an object until it is let go, so that the others must queue. */
  private static final class GatedApp extends App {
    final List<String> objectsRead = new CopyOnWriteArrayList<>();
    final AtomicInteger manifestsRead = new AtomicInteger();
    final Semaphore arrived = new Semaphore(0);
    final Semaphore gate = new Semaphore(0);
    volatile boolean failing;

    GatedApp(Path bundle) throws IOException {
      super(bundle);
    }

    @Override
    public InputStream getResourceAsStream(String name) {
      if (name.endsWith("manifest.json")) {
        manifestsRead.incrementAndGet();
      } else if (name.endsWith(".zst")) {
        objectsRead.add(name);
        if (objectsRead.size() == 1) {
          arrived.release();
          gate.acquireUninterruptibly();
        }
        if (failing) {
          throw new IllegalStateException("the disk is away");
        }
      }
      return super.getResourceAsStream(name);
    }
  }

  /** Returns what each thread got, a bundle or an error, when all were waiting on one attempt. */
  private static List<Object> loadTogether(GatedApp app) throws InterruptedException {
    MethodHandles.Lookup lookup = app.lookup();
    List<FutureTask<Object>> tasks = new ArrayList<>();
    for (int i = 0; i < THREADS; i++) {
      tasks.add(new FutureTask<>(() -> NativeBundle.load(lookup, "answer")));
      Thread thread = new Thread(tasks.get(i));
      thread.start();
      if (i == 0) {
        app.arrived.acquire();
      }
      while (i > 0 && !isQueued(thread)) {
        TimeUnit.MILLISECONDS.sleep(1);
      }
    }
    app.gate.release();
    return outcomes(tasks);
  }

  private static boolean isQueued(Thread thread) {
    StackTraceElement[] stack = thread.getStackTrace();
    return stack.length > 0
        && OpenBundle.class.getName().equals(stack[0].getClassName())
        && "get".equals(stack[0].getMethodName())
        && thread.getState() == Thread.State.BLOCKED;
  }

  private static List<Object> outcomes(List<FutureTask<Object>> tasks) throws InterruptedException {
    List<Object> outcomes = new ArrayList<>();
    for (FutureTask<Object> task : tasks) {
      try {
        outcomes.add(task.get());
      } catch (ExecutionException e) {
        outcomes.add(e.getCause());
      }
    }
    return outcomes;
  }

  private static List<Object> runAtOnce(Callable<Object> work) throws InterruptedException {
    List<FutureTask<Object>> tasks = new ArrayList<>();
    for (int i = 0; i < THREADS; i++) {
      tasks.add(new FutureTask<>(work));
    }
    tasks.forEach(task -> new Thread(task).start());
    return outcomes(tasks);
  }

  @Test
  void manyThreadsUnpackOnceAndGetOneBundle() throws Exception {
    GatedApp app = new GatedApp(packAnswer());
    for (Object outcome : loadTogether(app)) {
      assertSame(app.load(), outcome);
    }
    assertEquals(2, app.objectsRead.size());
    assertEquals(1, names(root).size());
  }

  @Test
  void manyThreadsGetTheFirstErrorAndALaterLoadSucceeds() throws Exception {
    GatedApp app = new GatedApp(packAnswer());
    app.failing = true;
    List<Object> outcomes = loadTogether(app);
    assertContains(((NativeBundleError) outcomes.get(0)).getMessage(), "the disk is away");
    for (Object outcome : outcomes) {
      assertSame(outcomes.get(0), outcome);
    }
    assertEquals(1, app.manifestsRead.get());
    assertRootIsEmpty();

    app.failing = false;
    app.load();
    assertEquals(1, app.call("value"));
  }

  @Test
  void manyShimsStartAtOnceWhileTheirCoresSweep() throws Exception {
    Path jar = packAnswer();
    List<Object> counts =
        runAtOnce(
            () -> {
              App app = App.withItsOwnShim(jar);
              app.call("load");
              return app.call("count");
            });
    counts.forEach(count -> assertEquals(1, count));
  }

  @Test
  void oneOfManyLoadersGetsTheCachedCopy() throws Exception {
    Path jar = packAnswer();
    Options options = Options.defaults().withCache(folder.resolve("cache"));
    AtomicInteger cached = new AtomicInteger();
    List<Object> bundles =
        runAtOnce(
            () -> {
              App app = new App(jar);
              NativeBundle bundle = app.load(options);
              assertEquals(1, app.call("count"));
              cached.addAndGet(bundle.report().cached() ? 1 : 0);
              return bundle;
            });
    bundles.forEach(bundle -> assertTrue(bundle instanceof NativeBundle, bundle.toString()));
    assertEquals(1, cached.get());
  }
}
