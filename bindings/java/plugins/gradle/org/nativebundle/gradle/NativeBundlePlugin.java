package org.nativebundle.gradle;

import java.util.Collections;
import java.util.List;
import org.gradle.api.Plugin;
import org.gradle.api.Project;
import org.gradle.api.artifacts.Configuration;
import org.gradle.api.attributes.Category;
import org.gradle.api.component.AdhocComponentWithVariants;
import org.gradle.api.file.Directory;
import org.gradle.api.plugins.BasePluginExtension;
import org.gradle.api.plugins.JavaPlugin;
import org.gradle.api.provider.Provider;
import org.gradle.api.tasks.SourceSetContainer;
import org.gradle.api.tasks.TaskContainer;
import org.gradle.api.tasks.TaskProvider;
import org.gradle.api.tasks.bundling.Jar;
import org.nativebundle.build.Packing;

/** The plug-in "org.nativebundle": the main source set gets a bundle, and the shim to load it. */
public final class NativeBundlePlugin implements Plugin<Project> {
  /** For Gradle. */
  public NativeBundlePlugin() {}

  @Override
  public void apply(Project project) {
    project.getPluginManager().apply(JavaPlugin.class);
    String version = NativeBundlePlugin.class.getPackage().getImplementationVersion();
    project.getDependencies().add("implementation", "org.nativebundle:nativebundle:" + version);

    NativeBundleExtension settings =
        project.getExtensions().create("nativeBundle", NativeBundleExtension.class);
    Configuration dependencies = project.getConfigurations().create("nativeBundleInput");
    dependencies.setCanBeConsumed(false);
    dependencies.setTransitive(false);
    settings.getInputs().from(dependencies);

    TaskContainer tasks = project.getTasks();
    Provider<Directory> work = project.getLayout().getBuildDirectory().dir("nativebundle");
    tasks
        .withType(PackingTask.class)
        .configureEach(
            task -> {
              task.getSettings().set(settings);
              task.getProjectName().set(project.getName());
              task.getWork().set(work);
            });
    TaskProvider<ScanTask> scan =
        tasks.register(
            "scanNativeBundle",
            ScanTask.class,
            task -> task.dependsOn(settings.getInputs(), settings.getMerge()));
    TaskProvider<PackTask> pack =
        tasks.register(
            "packNativeBundle",
            PackTask.class,
            task -> {
              task.setGroup("build");
              task.setDescription("Packs native libraries, with all that they need.");
              task.dependsOn(scan);
            });
    project
        .getExtensions()
        .getByType(SourceSetContainer.class)
        .getByName("main")
        .getOutput()
        .dir(Collections.singletonMap("builtBy", pack), work.map(it -> it.dir(Packing.BUNDLE)));
    // A publication's artifacts must be known before any task runs.
    project.afterEvaluate(done -> addPlatformJars(project, settings.getPerPlatform().get(), pack));
  }

  private static void addPlatformJars(
      Project project, List<String> platforms, TaskProvider<PackTask> pack) {
    if (platforms.isEmpty()) {
      return;
    }
    Configuration elements = project.getConfigurations().create("nativeBundleElements");
    elements.setCanBeResolved(false);
    Category category = project.getObjects().named(Category.class, "native-bundle");
    elements.getAttributes().attribute(Category.CATEGORY_ATTRIBUTE, category);
    TaskContainer tasks = project.getTasks();
    for (String platform : platforms) {
      TaskProvider<PlatformJarTask> jar = registerJar(project, platform, pack);
      elements
          .getOutgoing()
          .artifact(jar.flatMap(PlatformJarTask::getJar), it -> it.setClassifier(platform));
      tasks.named("assemble", task -> task.dependsOn(jar));
      String part = "/*/" + platform + "/**";
      String core = "META-INF/nativebundle-core/core-" + platform + "-????????/**";
      tasks.named(
          "jar",
          Jar.class,
          task -> task.exclude("META-INF/nativebundle" + part, "META-INF/licenses" + part, core));
    }
    ((AdhocComponentWithVariants) project.getComponents().getByName("java"))
        .addVariantsFromConfiguration(elements, variant -> {});
  }

  private static TaskProvider<PlatformJarTask> registerJar(
      Project project, String platform, TaskProvider<PackTask> pack) {
    BasePluginExtension base = project.getExtensions().getByType(BasePluginExtension.class);
    String version = ("-" + project.getVersion()).replace("-" + Project.DEFAULT_VERSION, "");
    String name = base.getArchivesName().get() + version + "-" + platform + ".jar";
    return project
        .getTasks()
        .register(
            "nativeBundleJar-" + platform,
            PlatformJarTask.class,
            task -> {
              task.dependsOn(pack);
              task.getPlatform().set(platform);
              task.getJar().set(base.getLibsDirectory().file(name));
            });
  }
}
