import com.github.luben.zstd.ZstdCompressCtx;
import com.sleepycat.db.Database;
import com.sleepycat.db.DatabaseConfig;
import com.sleepycat.db.DatabaseEntry;
import com.sleepycat.db.DatabaseType;
import hdf.hdf5lib.H5;
import hdf.hdf5lib.HDF5Constants;
import hdf.hdf5lib.exceptions.HDF5LibraryException;
import io.netty.internal.tcnative.Library;
import io.netty.internal.tcnative.SSL;
import io.netty.internal.tcnative.SSLContext;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.util.Arrays;
import java.util.zip.Deflater;
import net.jpountz.lz4.LZ4Factory;
import org.xapian.Stem;

/**
 * What `java` gives through each library's public API, for libraries_test.py. It reads the file
 * `input`, and writes a file for each result. Its arguments are a query and tcnative's library.
 */
public class Reference {
  public static void main(String[] arguments) throws Exception {
    byte[] input = Files.readAllBytes(Path.of("input"));
    save("lz4", LZ4Factory.nativeInstance().fastCompressor().compress(input));
    save("zstd", new ZstdCompressCtx().setLevel(7).compress(input));
    deflate(input);
    query(arguments[0]);
    listCiphers(arguments[1]);
    readDataset();
    putAndGet();
    Stem stem = new Stem("english");
    print("xapian", stem.apply("generously"), stem.apply("running"));
  }

  static void save(String name, byte[] bytes) throws Exception {
    Files.write(Path.of(name), bytes);
  }

  static void print(String name, Object... lines) throws Exception {
    Files.write(Path.of(name), Arrays.stream(lines).map(String::valueOf).toList());
  }

  static void deflate(byte[] input) throws Exception {
    Deflater deflater = new Deflater(6);
    deflater.setInput(input);
    deflater.finish();
    byte[] packed = new byte[input.length];
    int size = deflater.deflate(packed);
    save("deflater", Arrays.copyOf(packed, size));
    print("adler", deflater.getAdler());
  }

  static void query(String sql) throws Exception {
    ResultSet row = DriverManager.getConnection("jdbc:sqlite::memory:").createStatement()
        .executeQuery(sql);
    row.next();
    print("sqlite", row.getLong(1), row.getDouble(2), row.getString(3));
  }

  static void listCiphers(String library) throws Exception {
    System.load(library);
    Library.initialize("provided", null);
    long context = SSLContext.make(SSL.SSL_PROTOCOL_ALL, SSL.SSL_MODE_SERVER);
    print("tcnative-arguments", SSL.SSL_PROTOCOL_ALL, SSL.SSL_MODE_SERVER);
    print("tcnative", Arrays.toString(SSL.getCiphers(SSL.newSSL(context, true))));
  }

  // It reads the file that `gangway call` has written.
  static void readDataset() throws Exception {
    long file = H5.H5Fopen("gangway.h5", HDF5Constants.H5F_ACC_RDONLY, 0);
    int[] numbers = new int[6];
    H5.H5Dread_int(H5.H5Dopen(file, "numbers", 0), HDF5Constants.H5T_NATIVE_INT, 0, 0, 0, numbers);
    print("hdf5", Arrays.toString(numbers));
    try {
      H5.H5Fopen("absent.h5", HDF5Constants.H5F_ACC_RDONLY, 0);
    } catch (HDF5LibraryException error) {
      print("hdf5-error", error);
    }
  }

  static void putAndGet() throws Exception {
    DatabaseConfig config = new DatabaseConfig();
    config.setAllowCreate(true);
    config.setType(DatabaseType.BTREE);
    Database database = new Database(null, null, config);
    DatabaseEntry key = new DatabaseEntry("key".getBytes());
    database.put(null, key, new DatabaseEntry("value".getBytes()));
    DatabaseEntry found = new DatabaseEntry();
    database.get(null, key, found, null);
    print("db", Arrays.toString(found.getData()));
  }
}
