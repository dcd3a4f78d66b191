// The thread "Early" runs classes that are then unloaded. The thread "Late" runs others, which stay,
// and whose code takes the same addresses.
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

public class Churn {
	static final List<Runnable> kept = new ArrayList<>();

	public static class Early implements Runnable {
		long sum;

		static long mix(long x) {
			for (int i = 0; i < 200; i++)
				x = x * 31 + i ^ x >> 3;
			return x;
		}

		public void run() {
			for (int i = 0; i < 40000; i++)
				sum += mix(i);
		}
	}

	public static class Late implements Runnable {
		long sum;

		static long mix(long x) {
			for (int i = 0; i < 100; i++)
				x = x % 7 == 0 ? x + i : x * 17 + i ^ x >> 5;
			return x;
		}

		public void run() {
			for (int i = 0; i < 20000; i++)
				sum += mix(i);
		}
	}

	static Runnable load(String name, byte[] code) {
		var loader = new ClassLoader() {
			Class<?> define() {
				return defineClass(name, code, 0, code.length);
			}
		};
		try {
			return (Runnable) loader.define().getConstructor().newInstance();
		} catch (ReflectiveOperationException error) {
			throw new IllegalStateException(error);
		}
	}

	public static void main(String[] arguments) throws Exception {
		for (String name : List.of("Early", "Late")) {
			byte[] code = Files.readAllBytes(Path.of("Churn$" + name + ".class"));
			Thread thread = new Thread(() -> {
				for (int i = 0; i < 20; i++) {
					Runnable work = load("Churn$" + name, code);
					work.run();
					if (name.equals("Late"))
						kept.add(work);
				}
			}, name);
			thread.start();
			thread.join();
			System.gc();
			System.gc();
			Thread.sleep(200);
		}
		System.out.println(ProcessHandle.current().pid());
	}
}
