// One hot method, below one caller.
public class Spin {
    static long inner(long seed) {
        for (int i = 0; i < 200000; i++)
            seed = seed * 6364136223846793005L + (seed >>> 7);
        return seed;
    }

    static long outer() {
        long sum = 1;
        for (int i = 0; i < 2000; i++)
            sum += inner(sum);
        return sum;
    }

    public static void main(String[] arguments) {
        System.out.println(ProcessHandle.current().pid() + " " + outer());
    }
}
