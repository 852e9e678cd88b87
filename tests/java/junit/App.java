package org.nativebundle;

import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.InvocationTargetException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A class loader with its own user.Natives, as an application or a plug-in has. */
class App extends URLClassLoader {
  /** Uses the tests' own copy of the shim, in its parent. */
  App(Path... classPath) throws IOException {
    this(App.class.getClassLoader(), classPath);
  }

  private App(ClassLoader parent, Path... classPath) throws IOException {
    super(urls(classPath), parent);
  }

  static App withItsOwnShim(Path bundle) throws IOException {
    return new App(ClassLoader.getSystemClassLoader().getParent(), Build.SHIM, bundle);
  }

  /** A child that prefers its own classes, as a web application's loader does. */
  static App before(App parent, Path bundle) throws IOException {
    return new App(parent, bundle) {
      @Override
      protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        boolean own = name.startsWith("user.") && findLoadedClass(name) == null;
        return own ? findClass(name) : super.loadClass(name, resolve);
      }
    };
  }

  private static URL[] urls(Path... classPath) throws IOException {
    List<URL> urls = new ArrayList<>();
    urls.add(Build.USER.toUri().toURL());
    for (Path entry : classPath) {
      urls.add(entry.toUri().toURL());
    }
    return urls.toArray(new URL[0]);
  }

  MethodHandles.Lookup lookup() {
    return (MethodHandles.Lookup) call("lookup");
  }

  NativeBundle load() {
    return load(Options.defaults());
  }

  NativeBundle load(Options options) {
    return NativeBundle.load(lookup(), "answer", options);
  }

  /** Calls a method of this loader's user.Natives. */
  Object call(String method) {
    return invoke(method, new Class<?>[0]);
  }

  void loadLibrary(String name) {
    invoke("loadLibrary", new Class<?>[] {String.class}, name);
  }

  void loadPath(String path) {
    invoke("loadPath", new Class<?>[] {String.class}, path);
  }

  void runInsideJniOnLoad(Runnable work) {
    invoke("setHook", new Class<?>[] {Runnable.class}, work);
  }

  private Object invoke(String method, Class<?>[] types, Object... arguments) {
    try {
      return loadClass("user.Natives").getMethod(method, types).invoke(null, arguments);
    } catch (InvocationTargetException e) {
      throw e.getCause() instanceof Error ? (Error) e.getCause() : new AssertionError(e);
    } catch (ReflectiveOperationException e) {
      throw new AssertionError(e);
    }
  }
}
