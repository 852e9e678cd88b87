package programs;

import com.sun.jna.NativeLibrary;
import com.sun.jna.Pointer;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.util.Locale;
import org.nativebundle.NativeBundle;

/** Reprojects a point with GDAL's C API, and opens the raster that its argument names. */
public final class UseGdal {
  private final NativeLibrary gdal = NativeLibrary.getInstance("gdal");

  private UseGdal() {}

  public static void main(String[] args) throws IOException {
    NativeBundle bundle = NativeBundle.load(MethodHandles.lookup(), "gdal");
    System.out.println(bundle.directory());
    UseGdal program = new UseGdal();
    System.out.println(program.reproject(52, 9));
    System.out.println(program.describe(args[0]));
    Maps.print();
  }

  /** From WGS 84 to its UTM zone 32. */
  private String reproject(double latitude, double longitude) {
    double[] x = {latitude};
    double[] y = {longitude};
    Pointer transformation = pointer("OCTNewCoordinateTransformation", epsg(4326), epsg(32632));
    number("OCTTransform", transformation, 1, x, y, null);
    return String.format(Locale.ROOT, "%.0f %.0f", x[0], y[0]);
  }

  private Pointer epsg(int code) {
    Pointer system = pointer("OSRNewSpatialReference", (Object) null);
    number("OSRImportFromEPSG", system, code);
    return system;
  }

  private String describe(String path) {
    gdal.getFunction("GDALAllRegister").invokeVoid(new Object[0]);
    Pointer raster = pointer("GDALOpen", path, 0);
    String driver =
        pointer("GDALGetDriverShortName", pointer("GDALGetDatasetDriver", raster)).getString(0);
    return driver + " " + number("GDALGetRasterXSize", raster)
        + "x" + number("GDALGetRasterYSize", raster);
  }

  private Pointer pointer(String function, Object... arguments) {
    Pointer result = gdal.getFunction(function).invokePointer(arguments);
    if (result == null) {
      throw new IllegalStateException(function + " failed");
    }
    return result;
  }

  private int number(String function, Object... arguments) {
    return gdal.getFunction(function).invokeInt(arguments);
  }
}
