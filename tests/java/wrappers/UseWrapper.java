package programs;

import com.github.luben.zstd.Zstd;
import java.io.File;
import java.lang.invoke.MethodHandles;
import net.jpountz.lz4.LZ4Factory;
import org.apache.subversion.javahl.SVNRepos;
import org.nativebundle.NativeBundle;
import org.xapian.Document;
import org.xapian.WritableDatabase;
import org.xapian.Xapian;
import org.xerial.snappy.Snappy;
import org.zeromq.ZMQ;

/** Does some work through one of Debian's wrappers, each of which loads its own library. */
public final class UseWrapper {
  private static final byte[] DATA = new byte[1000];

  private UseWrapper() {}

  public static void main(String[] args) throws Exception {
    NativeBundle bundle = NativeBundle.open(MethodHandles.lookup(), "wrapped");
    System.out.println(UseWrapper.class.getDeclaredMethod(args[0]).invoke(null));
    System.out.println(bundle.directory());
    Maps.print();
  }

  static String zmq() {
    try (ZMQ.Context context = ZMQ.context(1);
        ZMQ.Socket sender = context.socket(ZMQ.PAIR);
        ZMQ.Socket receiver = context.socket(ZMQ.PAIR)) {
      sender.bind("inproc://pair");
      receiver.connect("inproc://pair");
      sender.send("hello");
      return new String(receiver.recv());
    }
  }

  static long subversion() throws Exception {
    File repository = new File("repository").getAbsoluteFile();
    new SVNRepos().create(repository, true, false, null, "fsfs");
    return new SVNRepos().recover(repository, null);
  }

  static long xapian() {
    WritableDatabase database = new WritableDatabase("", Xapian.DB_BACKEND_INMEMORY);
    Document document = new Document();
    document.addTerm("bundle");
    database.addDocument(document);
    database.addDocument(document);
    return database.getTermFreq("bundle");
  }

  static int lz4() {
    LZ4Factory lz4 = LZ4Factory.nativeInstance();
    return lz4.safeDecompressor().decompress(lz4.fastCompressor().compress(DATA), 2000).length;
  }

  static int zstd() {
    return Zstd.decompress(Zstd.compress(DATA), 2000).length;
  }

  static int snappy() throws Exception {
    return Snappy.uncompress(Snappy.compress(DATA)).length;
  }
}
